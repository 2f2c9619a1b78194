# shellcheck shell=sh disable=SC2034,SC2154,SC2317

tool() { LC_ALL=C awk "$program" "$@"; }
escape() { tool escape "$1"; }
unset_secret() { printf '%s is not set\n' "$1" >&2; printf %s "$2"; }
announce() { printf '%s %s' "$1" "$2" | tool announce; }

# Prints the answer with its head, and then curl's exit status on a line of its own.
send() {
  {
    curl -q --silent --show-error --globoff --path-as-is --include --suppress-connect-headers \
      --max-time 30 "$@"
    printf '\n%s' "$?"
  } | tool keep
}

show() { printf %s "$answer" | tool show || status=$?; }

# take RECORDED STEP... prints the value that the steps lead to in the latest answer.
take() {
  recorded=$1
  shift
  printf %s "$answer" | tool take "$@" && return
  printf 'The answer has no value at: %s. The recorded one is sent in its place.\n' "$*" >&2
  printf %s "$recorded"
}

case ${OFCAP_BASE_URL-} in
  http://?* | https://?*) ;;
  *)
    echo 'Set OFCAP_BASE_URL to the address of the server, such as http://127.0.0.1:8000' >&2
    exit 2
    ;;
esac
base=${OFCAP_BASE_URL%/}
host=${base#*://}
host=${host%%/*}
host=${host##*@}
origin=${base%%://*}://$host
status=0
requests "$@"
exit "$status"

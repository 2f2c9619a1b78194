# Reads answers and escapes values. It stands in single quotes, so it writes one as \047.
BEGIN {
  for (i = 1; i < 256; i++) code[sprintf("%c", i)] = i
  RS = "\001"
  arguments = ARGC
  ARGC = 1 # they are no files
}
{ input = (NR > 1 ? input RS $0 : $0) }
END {
  if (ARGV[1] == "take") exit !take()
  if (ARGV[1] == "show") exit show()
  if (ARGV[1] == "keep") gsub(/[^\001-\377]/, "?", input) # a shell variable holds no NUL
  if (ARGV[1] == "announce") input = "> " printable(input) "\n"
  if (ARGV[1] == "escape") input = escape(ARGV[2], input)
  printf "%s", input
}

# Sets head[], lines, body and curl_status. Interim answers are passed over.
function read_answer(   piece) {
  match(input, /\n[0-9]+$/)
  curl_status = substr(input, RSTART + 1) + 0
  body = substr(input, 1, RSTART - 1)
  while (body ~ /^HTTP\// && (!lines || head[1] ~ /^[^ ]+ 1/)) {
    if (!match(body, /\r?\n\r?\n/)) match(body, /$/)
    piece = substr(body, 1, RSTART - 1)
    body = substr(body, RSTART + RLENGTH)
    lines = split(piece, head, /\r?\n/)
  }
}

function show(   i) {
  read_answer()
  for (i = 1; i <= lines; i++) print "< " printable(head[i])
  if (!lines) print "< no answer"
  gsub(/\r\n/, "\n", body)
  sub(/\n$/, "", body)
  print (body == "" ? "" : "\n" printable(body) "\n")
  return curl_status
}

# Without what could drive a terminal: control characters and direction overrides.
function printable(s) {
  gsub(/[\001-\010\013-\037\177]|\302[\200-\237]|\342\200[\252-\256]|\342\201[\246-\251]/, "?", s)
  return s
}

# Each step narrows `text`. docs/interop.md lists them.
function take(   step) {
  read_answer()
  for (argument = 2; argument < arguments;) {
    step = word()
    if (step == "body") { text = body; sub(/^\357\273\277/, "", text); text = trim(text) }
    else if (step == "header") text = header(word())
    else if (step == "cookie") text = cookie(word())
    else if (step == "input") text = form_input(word())
    else if (step == "segment") text = segment(word())
    else if (step == "parameter") text = parameter(word())
    else if (step ~ /after$/) text = after(word(), step != "after")
    else if (step == "word" || step == "line") text = up_to(step, word())
    else if (step == "unescape") text = unescape(word(), text)
    else text = json_child(step)
    if (text == "") return 0
  }
  if (is_container) return 0
  printf "%s", text
  return 1
}

function word() { return unescape("percent", ARGV[argument++] "") }
function trim(s) { sub(/^[ \t\r\n]+/, "", s); sub(/[ \t\r\n]+$/, "", s); return s }

function header(name,   i, n) {
  n = word() + 0
  for (i = 2; i <= lines; i++)
    if (index(tolower(head[i]), name ":") == 1 && !--n) return trim(substr(head[i], length(name) + 2))
}

function cookie(name,   i, at, line, found) {
  for (i = 2; i <= lines; i++) {
    if (tolower(head[i]) !~ /^set-cookie:/) continue
    line = ", " trim(substr(head[i], 12))
    if (!(at = index(line, ", " name "="))) continue
    line = substr(line, at + length(name) + 3)
    if (match(line, /^"([^"\\]|\\.)*"/) || match(line, /^[^;]+/)) found = trim(substr(line, 1, RLENGTH))
  }
  return found
}

function form_input(name,   n, tags, count, i, rest, key, value, has, found) {
  n = word() + 0
  count = split(text, tags, "<")
  for (i = 2; i <= count && n; i++) {
    split("", has)
    rest = tags[i]
    sub(/^[^ \t\r\n>]*/, "", rest)
    while (match(rest, /^[ \t\r\n\/]*[^ \t\r\n\/=>]+[ \t\r\n]*/)) {
      key = substr(rest, 1, RLENGTH)
      rest = substr(rest, RLENGTH + 1)
      if (!sub(/^=[ \t\r\n]*/, "", rest)) continue
      if (match(rest, /^("[^"]*"|\047[^\047]*\047)/)) value = substr(rest, 2, RLENGTH - 2)
      else { match(rest, /^[^ \t\r\n>]*/); value = substr(rest, 1, RLENGTH) }
      rest = substr(rest, RLENGTH + 1)
      has[tolower(trim(key))] = value
    }
    if (has["name"] "" == name) { n--; found = ("value" in has) ? has["value"] : has["content"] }
  }
  return unescape("html", found)
}

function segment(n,   parts) {
  sub(/^([A-Za-z]+:)?\/\/[^\/]*/, "", text)
  sub(/[?#].*/, "", text)
  sub(/^\//, "", text)
  split(text, parts, "/")
  return unescape("percent", parts[n + 0])
}

function parameter(name,   pairs, count, i, at) {
  if (text ~ /^(\/|[A-Za-z]+:\/\/)/) sub(/^[^?#]*[?#]?/, "", text)
  count = split(text, pairs, /[&#]/)
  for (i = 1; i <= count; i++)
    if ((at = index(pairs[i], "=")) && unescape("form", substr(pairs[i], 1, at - 1)) == name)
      return unescape("form", substr(pairs[i], at + 1))
}

# Where no number follows such a text, the server may have ids of another kind.
function after(before, wants_number,   n, rest, at, seen, numbers, other) {
  n = word() + 0
  for (rest = text; (at = index(rest, before)); rest = substr(rest, at + 1)) {
    at += length(before)
    if (++seen == n) other = substr(rest, at)
    if (wants_number ? substr(rest, at, 1) ~ /[0-9]/ && ++numbers == n : seen == n) return substr(rest, at)
    at -= length(before)
  }
  return numbers ? "" : other
}

function up_to(step, end,   at) {
  if (match(text, step == "word" ? "[ \t\r\n]" : "[\r\n]")) text = substr(text, 1, RSTART - 1)
  if (end != "" && ((at = index(text " ", end)) || (at = index(text, substr(end, 1, 1)))))
    text = substr(text, 1, at - 1)
  return trim(text)
}

function skip_space(at) {
  while (substr(text, at, 1) ~ /[ \t\r\n]/) at++
  return at
}

# The end of the JSON value or key at `at`. Single quotes and bare keys pass, as in a script.
function json_end(at,   c, depth, quote) {
  for (; (c = substr(text, at, 1)) != ""; at++) {
    if (quote != "") { if (c == "\\") at++; else if (c == quote) quote = "" }
    else if (c == "\"" || c == "\047") quote = c
    else if (c == "{" || c == "[") depth++
    else if (depth) depth -= (c == "}" || c == "]")
    else if (index(",:}] \t\r\n", c)) break
  }
  return at
}

function json_text(at,   raw) {
  raw = substr(text, at, json_end(at) - at)
  return raw ~ /^["\047]/ ? unescape("json", substr(raw, 2, length(raw) - 2)) : raw
}

# Fills keys[] and starts[] for the container at `at`, and returns their count.
function json_children(at, keys, starts,   opener, n) {
  opener = substr(text, at, 1)
  if (opener != "{" && opener != "[") return 0
  do {
    at = skip_space(at + 1)
    if (opener == "{") {
      keys[n + 1] = json_text(at)
      at = skip_space(json_end(at))
      if (substr(text, at, 1) != ":") break
      at = skip_space(at + 1)
    }
    starts[++n] = at
    at = skip_space(json_end(at))
  } while (substr(text, at, 1) == ",")
  return n
}

function json_member(at, name,   keys, starts, i) {
  for (i = json_children(at, keys, starts); i > 0; i--)
    if (keys[i] == name) return json_text(starts[i])
}

# A name or a member tells which child is meant. Failing that, its position does.
function json_child(step,   keys, starts, count, name, value, n, i, found, matches) {
  if (step != "item") name = word()
  if (step == "item-with") value = word()
  n = step == "member" ? 0 : word() + 0
  count = json_children(skip_space(1), keys, starts)
  for (i = 1; i <= count && step != "item"; i++)
    if (step == "item-with" ? json_member(starts[i], name) == value : keys[i] == name) {
      found = i
      matches++
    }
  if (matches == 1 || step == "member") n = found
  if (n < 1 || n > count) return ""
  is_container = step != "key" && substr(text, starts[n], 1) ~ /[{[]/
  return step == "key" ? keys[n] : substr(text, starts[n], 4) == "null" ? "" : json_text(starts[n])
}

function hex(s,   i, n) {
  for (i = 1; i <= length(s); i++) n = n * 16 + index("123456789abcdef", tolower(substr(s, i, 1)))
  return n
}

function utf8(n,   out, room) {
  if (n < 128) return n ? sprintf("%c", n) : ""
  for (room = 64; n >= room; room /= 2) { out = sprintf("%c", 128 + n % 64) out; n = int(n / 64) }
  return sprintf("%c", 256 - 2 * room + n) out
}

function unescape(as, s,   out, pattern, e, n, high) {
  if (as == "cookie") as = gsub(/^"|"$/, "", s) && index(s, "\\") ? "json" : "percent"
  if (as == "form") gsub(/\+/, " ", s)
  pattern = "[0-9A-Fa-f][0-9A-Fa-f]"
  pattern = as == "json" ? "\\\\(u" pattern pattern "|x" pattern "|[0-3][0-7][0-7]|.)" : \
    as == "html" ? "&(#[0-9]+|#[xX][0-9A-Fa-f]+|amp|lt|gt|quot|apos);" : "%" pattern
  while (match(s, pattern)) {
    out = out substr(s, 1, RSTART - 1)
    e = substr(s, RSTART + 1, RLENGTH - 1 - (as == "html"))
    s = substr(s, RSTART + RLENGTH)
    if (as == "html") {
      if (e ~ /^#/) e = utf8(e ~ /[xX]/ ? hex(substr(e, 3)) : substr(e, 2) + 0)
      else e = e == "amp" ? "&" : e == "lt" ? "<" : e == "gt" ? ">" : e == "quot" ? "\"" : "\047"
    } else if (as != "json") e = hex(e) ? sprintf("%c", hex(e)) : ""
    else if (length(e) == 1) e = (n = index("bfnrt", e)) ? substr("\b\f\n\r\t", n, 1) : e
    else if (e ~ /^[0-3]/) e = utf8(substr(e, 1, 1) * 64 + substr(e, 2, 1) * 8 + substr(e, 3))
    else if ((n = hex(substr(e, 2))) >= 55296 && n < 56320) { high = n; e = "" }
    else e = utf8(n >= 56320 && n < 57344 ? (high - 55232) * 1024 + n - 56320 : n)
    out = out e
  }
  return out s
}

function base64(s,   digits, i, j, n, out) {
  digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
  for (i = 1; i <= length(s); i += 3) {
    n = code[substr(s, i, 1)] * 65536 + code[substr(s, i + 1, 1)] * 256 + code[substr(s, i + 2, 1)]
    for (j = 0; j < 4; j++) {
      out = out (i + j > length(s) + 1 ? "=" : substr(digits, int(n / 262144) + 1, 1))
      n = n % 262144 * 64
    }
  }
  return out
}

# header, cookie, query and segment escape only what would break such a place.
function escape(as, s,   unsafe, i, c, out) {
  if (as == "base64") return base64(s)
  if (as == "number")
    return s ~ /^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$/ ? s : "\"" escape("json", s) "\""
  unsafe = as == "json" ? "[\001-\037\"\\\\]" : as == "html" ? "[&<>\"\047]" : \
    as == "header" ? "[\001-\037\177]" : as == "cookie" ? "[\001-\037\177;]" : \
    as == "query" ? "[^!-~]|[%&#+]" : as == "segment" ? "[^!-~]|[%;#?]" : "[^A-Za-z0-9._~-]"
  for (i = 1; (c = substr(s, i, 1)) != ""; i++) {
    if (c !~ unsafe) out = out c
    else if (as == "json") out = out (code[c] < 32 ? sprintf("\\u%04x", code[c]) : "\\" c)
    else if (as == "html") out = out "&#" code[c] ";"
    else out = out (as == "form" && c == " " ? "+" : sprintf("%%%02X", code[c]))
  }
  return out
}

// Defaults match whatever the separators: api_key is also apiKey and API-KEY.
#include "model/rules/parse.h"

#define SECRET_NAMES                                                                               \
    "sid, *token, *password, *passwd, *passphrase, *secret, *api_key, *secret_key, "               \
    "*private_key, *access_key, session_id, JSESSIONID, session_key, *signing_key, "               \
    "*encryption_key, "                                                                            \
    "auth_code, auth_key, authorization_code, one_time_code, otp, totp, mfa_code, "                \
    "verification_code, recovery_code, recovery_codes, backup_codes, code_verifier, device_code, " \
    "client_assertion, SAMLResponse, password_confirmation, password_confirm, password1, "         \
    "password2, password_hash, passcode, pin_code, pwd, jwt, csrf, xsrf, cvv, cvc, PHPSESSID"

#define OFTEN_HARMLESS "session, auth, bearer"

static const struct {
    RuleKind kind;
    bool only_if_random;
    const char *patterns;
} DEFAULTS[] = {
    {RULE_HEADERS, false,
     "Authorization, Proxy-Authorization, X-UT-SID, X-UT-PHISHING-TOKEN, X-POW-SID, EASW-Session, "
     "EASW-Token, X-Authorization, X-Forwarded-Authorization, Authentication, X-Auth, X-Auth-Key, "
     "X-Session, X-SID, X-CSRF, X-Functions-Key, Ocp-Apim-Subscription-Key, "
     "Cf-Access-Jwt-Assertion, X-Goog-IAP-JWT-Assertion, *-Token, *-Password, *-Secret, *-Api-Key, "
     "*-Secret-Key, *-Access-Key, *-Session-Id, *-Session-Key"},
    {RULE_KEYS, false, SECRET_NAMES},
    {RULE_KEYS, true, OFTEN_HARMLESS},
    {RULE_PARAMS, false,
     SECRET_NAMES ", answer, pass, X-Amz-Signature, X-Amz-Credential, X-Goog-Signature, "
                  "X-Goog-Credential, oauth_signature, oauth_verifier"},
    {RULE_PARAMS, true, OFTEN_HARMLESS ", code, key, sig, signature"},
    // These only hold back the defaults' wildcards.
    {RULE_KEEP, false,
     "*page_token, *paging_token, *pagination_token, *continuation_token, *sync_token, "
     "next_token, forgot_password, has_password, show_password, is_secret"}};

void rules_add_defaults(Rules *rules) {
    for (size_t i = 0; i < G_N_ELEMENTS(DEFAULTS); i++) {
        Span list = span_of_string(DEFAULTS[i].patterns);
        for (Span pattern; span_split(&list, ',', &pattern);)
            rules_add(rules, (Rule){.kind = DEFAULTS[i].kind,
                                    .pattern = span_trim(pattern),
                                    .only_if_random = DEFAULTS[i].only_if_random});
    }
}

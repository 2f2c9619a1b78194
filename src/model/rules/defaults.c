// Defaults match whatever the separators: api_key is also apiKey and API-KEY. *token is any name
// that ends so, and *_pin any whose last word is "pin", which "spin" is not.
#include "model/rules/parse.h"

#define SECRET_NAMES                                                                               \
    "sid, *token, *password, *passwd, *passphrase, *secret, *api_key, *secret_key, "               \
    "*private_key, *access_key, session_id, JSESSIONID, session_key, *signing_key, "               \
    "*encryption_key, "                                                                            \
    "auth_code, auth_key, authorization_code, one_time_code, otp, totp, mfa_code, "                \
    "verification_code, recovery_code, recovery_codes, backup_codes, code_verifier, device_code, " \
    "client_assertion, SAMLResponse, password_confirmation, password_confirm, password1, "         \
    "password2, password_hash, passcode, pin_code, pwd, jwt, csrf, xsrf, cvv, cvc, PHPSESSID"

#define SHORT_NAMES                                                                                \
    "*pass, *pwd, *pw, *psw, *pswd, *passw, *_psk, *passcode, *mnemonic, *seed_phrase, "           \
    "*recovery_phrase, *secret_answer, *security_answer, *recovery_codes, *backup_codes, "         \
    "*scratch_codes, *emergency_codes, *passwrd, *passwort, *kennwort, *wachtwoord, "              \
    "*mot_de_passe, *_senha, *contrasena"

#define CREDENTIAL_NAMES                                                                           \
    "*_pin, *tok, *_otp, *_totp, *_csrf, *_xsrf, *_jwt, *nonce, *nonces, *_credential, "           \
    "*sess_key, *sess_id, *otp_code, "                                                             \
    "*sms_code, *reset_code, *access_code, *security_code, *activation_code, *confirmation_code, " \
    "*invite_code, *invitation_code, *recovery_key, *master_key, *account_key, *shared_key, "      \
    "*admin_key, *root_key, *unseal_key, *license_key, *hmac_key, *priv_key, *access_signature, "  \
    "*derived_key, *password_field, *password_input, *password_text, *_credentials, basic_auth, "  \
    "*_mfa, *2fa, *2fa_code, *mfa_code, *two_factor_code, *otp_attempt, *otp_key, *otp_seed, "     \
    "*mfa_key, *verify_code, *verification_code, *login_code, *recovery_code, *backup_code"

#define OFTEN_HARMLESS                                                                             \
    "session, auth, bearer, ticket, *_salt, *secret_id, *app_key, *application_key, *client_key, " \
    "*consumer_key, "                                                                              \
    "*auth_key, *token_key, *session_key, *session_code, *login_key, *reset_key, "                 \
    "*activation_key, *stream_key, *subscription_key, "                                            \
    "*form_key, *crypto_key, *cipher_key, *deploy_key, *service_key, *write_key, *preshared_key, " \
    "*_crumb, *passkey, *delete_key, *feed_key, *rss_key, SAMLart"

static const struct {
    RuleKind kind;
    RuleTakes takes;
    const char *patterns;
} DEFAULTS[] = {
    {RULE_HEADERS, TAKE_ANY,
     "Authorization, Proxy-Authorization, X-UT-SID, X-UT-PHISHING-TOKEN, X-POW-SID, EASW-Session, "
     "EASW-Token, X-Authorization, X-Forwarded-Authorization, Authentication, X-Auth, X-Auth-Key, "
     "X-Session, X-SID, X-CSRF, X-Functions-Key, Ocp-Apim-Subscription-Key, "
     "Cf-Access-Jwt-Assertion, X-Goog-IAP-JWT-Assertion, *-Token, *-Password, *-Secret, *-Api-Key, "
     "*-Secret-Key, *-Access-Key, *-Session-Id, *-Session-Key"},
    {RULE_HEADERS, TAKE_RANDOM, "*_Key, *_Auth, *_Session, *_SID, *_Ticket"},
    {RULE_KEYS, TAKE_ANY, SECRET_NAMES},
    {RULE_KEYS, TAKE_TEXT, SHORT_NAMES},
    {RULE_KEYS, TAKE_CREDENTIAL, CREDENTIAL_NAMES},
    {RULE_KEYS, TAKE_RANDOM, OFTEN_HARMLESS},
    {RULE_PARAMS, TAKE_ANY,
     SECRET_NAMES ", answer, pass, X-Amz-Signature, X-Amz-Credential, X-Goog-Signature, "
                  "X-Goog-Credential, oauth_signature, oauth_verifier"},
    {RULE_PARAMS, TAKE_TEXT, SHORT_NAMES},
    {RULE_PARAMS, TAKE_CREDENTIAL, CREDENTIAL_NAMES},
    {RULE_PARAMS, TAKE_RANDOM, OFTEN_HARMLESS ", code, key, sig, signature"},
    {RULE_FORMATS, TAKE_ANY, "jwt, private-key, api-key, basic, password-hash"},
    // These only hold back the defaults' wildcards.
    {RULE_KEEP, TAKE_ANY,
     "*page_token, *paging_token, *pagination_token, *continuation_token, *sync_token, "
     "next_token, forgot_password, has_password, show_password, is_secret, *public_key, "
     "*idempotency_key, *cache_key, "
     "*bypass, *compass, *surpass, *trespass, *overpass, *underpass, *lowpass, *highpass, "
     "*bandpass, *tiktok, *partition_key, *routing_key, *surrogate_key, Sec-WebSocket-Key"}};

void rules_add_defaults(Rules *rules) {
    for (size_t i = 0; i < G_N_ELEMENTS(DEFAULTS); i++) {
        Span list = span_of_string(DEFAULTS[i].patterns);
        for (Span pattern; span_split(&list, ',', &pattern);)
            rules_add(rules, (Rule){.kind = DEFAULTS[i].kind,
                                    .pattern = span_trim(pattern),
                                    .takes = DEFAULTS[i].takes});
    }
}

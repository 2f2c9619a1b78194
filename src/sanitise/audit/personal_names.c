#include "sanitise/audit/personal_names.h"

#include "sanitise/redact/names.h"

bool names_personal_data(Span name) {
    static const char *const endings[] = {
        "email",       "dob",        "birthdate",     "dateofbirth", "birthday",   "phone",
        "phonenumber", "firstname",  "lastname",      "fullname",    "surname",    "givenname",
        "familyname",  "street",     "streetaddress", "postcode",    "postalcode", "zipcode",
        "ssn",         "passport",   "iban",          "cardnumber",  "deviceid",   "nucleusid",
        "ipaddress",   "macaddress", "forwardedfor",  "xrealip",     "latitude",   "longitude"};
    char folded[LONGEST_FOLDED];
    Span letters = name_fold(name, folded);
    for (size_t i = 0; letters.len && i < G_N_ELEMENTS(endings); i++) {
        if (span_ends_with(letters, span_of_string(endings[i])))
            return true;
    }
    return false;
}

bool personal_names_has(PersonalNames *names, Span name) {
    uint64_t hash = span_hash(name);
    uint64_t *slot = &names->impersonal[hash % G_N_ELEMENTS(names->impersonal)];
    if (*slot == hash)
        return false;
    if (names_personal_data(name))
        return true;
    *slot = hash;
    return false;
}

static bool wants_name(Span name, void *names) {
    return personal_names_has(names, name);
}

static ElementUse use_of_element(Span name, void *names) {
    return personal_names_has(names, name) ? ELEMENT_WANTED : ELEMENT_UNWANTED;
}

PersonalNames *personal_names_new(void) {
    PersonalNames *names = g_new0(PersonalNames, 1);
    names->filter.wants = wants_name;
    names->filter.wants_element = use_of_element;
    names->filter.context = names;
    return names;
}

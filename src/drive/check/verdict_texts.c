#include "drive/check/verdict_texts.h"

static void edit_difference(Difference *one, const VerdictEditor *editor) {
    const struct {
        Span *text;
        VerdictText kind;
    } texts[] = {{&one->at, VERDICT_TEXT_PLAIN},          {&one->place, VERDICT_TEXT_PLAIN},
                 {&one->exact_place, VERDICT_TEXT_PLAIN}, {&one->cookie, VERDICT_TEXT_PLAIN},
                 {&one->attribute, VERDICT_TEXT_PLAIN},   {&one->sent, VERDICT_TEXT_PLAIN},
                 {&one->likely_cause, VERDICT_TEXT_NAME}, {&one->note, VERDICT_TEXT_NOTE},
                 {&one->answered, VERDICT_TEXT_ANSWER},   {&one->rule, VERDICT_TEXT_RULE},
                 {&one->general_rule, VERDICT_TEXT_RULE}};
    editor->in_values(one, editor->context);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i].text = editor->in_text(*texts[i].text, texts[i].kind, one, editor->context);
}

static void edit_differences(GArray *differences, const VerdictEditor *editor) {
    for (guint i = 0; differences && i < differences->len; i++)
        edit_difference(difference_at(differences, i), editor);
}

static void edit_masks(GArray *masks, const VerdictEditor *editor) {
    for (guint i = 0; masks && i < masks->len; i++) {
        Span *at = &g_array_index(masks, Mask, i).at;
        *at = editor->in_text(*at, VERDICT_TEXT_PLAIN, NULL, editor->context);
    }
}

void verdict_edit_texts(Verdict *verdict, const VerdictEditor *editor) {
    GArray *lists[] = {verdict->differences, verdict->unstable, verdict->accepted, verdict->minor,
                       verdict->drift};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        edit_differences(lists[i], editor);
    edit_masks(verdict->masks, editor);
    edit_masks(verdict->unchecked, editor);
    for (guint i = 0; i < verdict->substitutions->len; i++) {
        Span *at = &g_array_index(verdict->substitutions, Substitution, i).at;
        *at = editor->in_text(*at, span_at(*at, 0) == '/' ? VERDICT_TEXT_PLAIN : VERDICT_TEXT_NAME,
                              NULL, editor->context);
    }
    for (guint i = 0; i < verdict->outcomes->len; i++)
        edit_differences(verdict_outcome(verdict, i)->minor, editor);
}

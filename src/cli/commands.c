#include "cli/command.h"

extern const Command record_command, extract_command, audit_command, rules_command, replay_command,
    ls_command, show_command, tail_command, shapes_command, report_command, import_command,
    export_command, manual_command;
#pragma weak record_command
#pragma weak extract_command
#pragma weak audit_command
#pragma weak rules_command
#pragma weak replay_command
#pragma weak ls_command
#pragma weak show_command
#pragma weak tail_command
#pragma weak shapes_command
#pragma weak report_command
#pragma weak import_command
#pragma weak export_command
#pragma weak manual_command

const Command *const *command_list(void) {
    static const Command *const commands[] = {&record_command, &extract_command,
                                              &audit_command,  &rules_command,
                                              &replay_command, &ls_command,
                                              &show_command,   &tail_command,
                                              &shapes_command, &report_command,
                                              &import_command, &export_command,
                                              &manual_command, NULL};
    static const Command *built[G_N_ELEMENTS(commands)];
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(commands); i++) {
        if (commands[i])
            built[count++] = commands[i];
    }
    return built;
}

#include "cli/commands.h"

extern const Command init_command, record_command, extract_command, audit_command, rules_command,
    check_command, explore_command, serve_command, secrets_command, replay_command, ls_command,
    show_command, tail_command, shapes_command, report_command, import_command, export_command,
    manual_command;

CommandList command_list(void) {
    static const Command *const commands[] = {&init_command,
                                              &record_command,
                                              &extract_command,
                                              &audit_command,
                                              &rules_command,
                                              &check_command,
                                              &explore_command,
                                              &secrets_command,
                                              &replay_command,
                                              &serve_command,
                                              &ls_command,
                                              &show_command,
                                              &tail_command,
                                              &shapes_command,
                                              &report_command,
                                              &import_command,
                                              &export_command,
                                              &manual_command,
                                              NULL};
    return commands;
}

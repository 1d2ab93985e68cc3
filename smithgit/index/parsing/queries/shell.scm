(function_definition name: (_) @name @export) @function
(program (variable_assignment name: (variable_name) @name) @variable)

(command name: (command_name) @_source . argument: (_) @import (#any-of? @_source "source" "."))

(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(method_definition name: (_) @name) @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(assignment_expression
  left: (member_expression property: (_) @name)
  right: [(arrow_function) (function_expression)]) @function
(variable_declarator name: (identifier) @name value: (class)) @class
(program (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
(program (variable_declaration (variable_declarator name: (identifier) @name) @variable))
(export_statement declaration: (_ (variable_declarator name: (identifier) @name @export) @variable))

(export_statement declaration: (_ name: (_) @export))
(export_statement
  declaration: (_ (variable_declarator name: (object_pattern
    [(shorthand_property_identifier_pattern) @export (pair_pattern value: (identifier) @export)]))))
(export_statement value: (identifier) @export)
(export_statement "default" @export value: [(arrow_function) (function_expression) (class) (object) (call_expression)])
(namespace_export (identifier) @export)
(export_specifier name: (_) @export !alias)
(export_specifier alias: (_) @export)
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @export)
  (#any-of? @_exports "exports" "module.exports"))
(assignment_expression
  left: (member_expression) @_exports
  right: [(identifier) @export (object [(shorthand_property_identifier) @export (pair key: (_) @export)])]
  (#eq? @_exports "module.exports"))

(import_statement source: (string) @import)
(export_statement source: (string) @import)
(call_expression
  function: [(identifier) (import)] @_loader
  arguments: (arguments . (string) @import)
  (#any-of? @_loader "require" "import"))

; Express. A client's call has no handler, or goes through a name such as `axios`.
(call_expression
  function: (member_expression object: (_) @_owner property: (_) @verb)
  arguments: (arguments . [(string) (template_string)] @route
    [(arrow_function) (function_expression) (identifier) (member_expression) (call_expression) (array)] .)
  (#any-of? @verb "get" "post" "put" "patch" "delete" "head" "options" "all")
  (#not-match? @_owner "(?i)(axios|client|http|request|\\$)$"))
; router.route("/path"), with its verbs chained on
(call_expression
  function: (member_expression property: (_) @_route)
  arguments: (arguments . (string) @route .)
  (#eq? @_route "route")) @chain

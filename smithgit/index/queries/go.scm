(function_declaration name: (_) @name) @function
(method_declaration name: (_) @name) @method
(type_spec name: (_) @name) @type
(source_file (const_declaration (const_spec name: (identifier) @name) @variable))
(source_file (var_declaration (var_spec name: (identifier) @name) @variable))

(source_file
  [(function_declaration name: (_) @export)
   (type_declaration (type_spec name: (_) @export))
   (const_declaration (const_spec name: (identifier) @export))
   (var_declaration (var_spec name: (identifier) @export))]
  (#match? @export "^[A-Z]"))

(import_spec path: (_) @import)

(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (_ (parameter_declaration type: [
    (type_identifier) @owner
    (generic_type type: (_) @owner)
    (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])]))
  name: (_) @name) @method
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(source_file (const_declaration (const_spec name: (identifier) @name) @variable))
(source_file (var_declaration (var_spec name: (identifier) @name) @variable))
(source_file (var_declaration (var_spec_list (var_spec name: (identifier) @name) @variable)))

(source_file
  [(function_declaration name: (_) @export)
   (type_declaration (_ name: (_) @export))
   (const_declaration (const_spec name: (identifier) @export))
   (var_declaration (var_spec name: (identifier) @export))
   (var_declaration (var_spec_list (var_spec name: (identifier) @export)))]
  (#match? @export "^[A-Z]"))

(import_spec path: (_) @import)

(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(public_field_definition name: (_) @name value: (arrow_function)) @function
(function_signature name: (_) @name) @function
(abstract_method_signature name: (_) @name) @function

(export_statement (ambient_declaration (_ name: (_) @export)))
(import_require_clause source: (string) @import)

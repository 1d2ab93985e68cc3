(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(type_item name: (_) @name) @type
(trait_item name: (_) @name) @class
(impl_item
  type: [(type_identifier) @name (generic_type type: (_) @name) (scoped_type_identifier name: (_) @name)]) @class
(const_item name: (_) @name) @variable
(static_item name: (_) @name) @variable

(source_file (_ (visibility_modifier) name: (_) @export))

(use_declaration argument: (_) @import)
(mod_item name: (_) @import !body)

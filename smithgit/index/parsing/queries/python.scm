(function_definition name: (identifier) @name) @function
(class_definition name: (identifier) @name) @class
(module (expression_statement (assignment left: (identifier) @name) @variable))

(module
  [(function_definition name: (identifier) @export)
   (class_definition name: (identifier) @export)
   (decorated_definition definition: (_ name: (identifier) @export))
   (expression_statement (assignment left: (identifier) @export))]
  (#not-match? @export "^_"))
(module
  (expression_statement
    (assignment left: (identifier) @_all right: (_ (string (string_content) @listed))))
  (#eq? @_all "__all__"))

(import_statement name: [(dotted_name) @import (aliased_import name: (_) @import)])
(import_from_statement
  module_name: (_) @import
  [name: (dotted_name) @member name: (aliased_import name: (_) @member) (wildcard_import)])

; FastAPI and Flask
(decorator
  (call
    function: (attribute attribute: (identifier) @verb)
    arguments: (argument_list . [(string) @route (keyword_argument value: (string) @route)]) @options)
  (#any-of? @verb "get" "post" "put" "patch" "delete" "head" "options" "websocket" "route" "api_route"))

# yaml-language-server: $schema=../docs/flow.schema.json
# browser-mcp check examples/shop.yaml --base-url "file://$PWD/examples/" --report report
version: 1
name: shop
steps:
  - navigate: shop.html
  - click: role=button[name="Add tomato"]
  - expect: { text: Cart holds 1 }
  - compare: cart

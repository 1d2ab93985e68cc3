description: Take a ticket from its text to the trunk.
nodes:
  - intake
  - plan
  - work
  - checks
  - review
  - decision
  - land
  - close
  - proof

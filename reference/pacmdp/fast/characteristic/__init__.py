"""The float search behind T_ε and T*. `pacmdp.certified.characteristic` checks what it finds."""

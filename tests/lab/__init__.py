"""What the black-box tests are built from. See docs/testing.md."""

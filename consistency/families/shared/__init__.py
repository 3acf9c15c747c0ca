"""Methods that several families use."""

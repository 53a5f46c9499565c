"""The shipped model, in `bundle/`, and its model card."""

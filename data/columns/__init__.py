"""From cells of any format to typed columns: one pass gathers evidence, then each column is decided."""

"""From a table and a choice of terms to the rows and columns that methods work on."""

"""One reader for each file format. Each gives a `RawTable`, and none decides the types of columns."""

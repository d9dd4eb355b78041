"""Tables and charts of data sets and searches, for the screens, the command line and the report."""

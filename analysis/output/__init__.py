"""Tables and charts as plain descriptions, and the formats that they are written in."""

"""Reading and writing bibliographies. It needs no database."""

"""The Questions page. It lies above the other pages, and borrows their figures."""

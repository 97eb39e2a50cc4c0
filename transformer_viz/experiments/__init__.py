"""Small experiments that test the paper's claims. Each has a `Setup`, and writes its runs to a `Ledger`."""

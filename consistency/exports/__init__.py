"""Problems and proofs in the formats that other solvers and checkers read."""

"""For noise that grows with the error, on a fixed symmetric network: polynomials that obey the recursion."""

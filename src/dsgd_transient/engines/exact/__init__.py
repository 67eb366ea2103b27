"""The exact engine: the recursion of the first and second moments, without taking its steps one by one."""

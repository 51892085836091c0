"""RECALL (Knauer, Denninger and Triebel, IROS 2022): one SIREN head per sequence."""

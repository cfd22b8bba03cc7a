"""Shows what a fitted ensemble holds, and why it gave a case its class.

It may use the ensemble and all that the ensemble uses, but not the classifiers.
"""

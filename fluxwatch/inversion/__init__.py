"""The ensemble filter and the state that it corrects."""

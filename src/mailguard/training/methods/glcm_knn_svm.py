"""Training `glcm-knn-svm` is training `glcm-knn`: its SVMs are fitted only when a picture is judged."""

from mailguard.training.methods.glcm_knn import COSTLY, NEEDS, VOTE, fit

__all__ = ["COSTLY", "NEEDS", "VOTE", "fit"]

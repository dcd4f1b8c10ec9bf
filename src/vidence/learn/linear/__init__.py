"""The linear SVM solver."""

_base_ = ["./splits.py"]
data = dict(type="Halves", root="Fields/VessMAP")
channels = 1
polarity = "bright"
traced = ["14690"]

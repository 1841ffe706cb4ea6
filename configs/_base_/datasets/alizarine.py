_base_ = ["./splits.py"]
data = dict(type="Halves", root="Fields/Alizarine")
channels = 1
polarity = "dark"
traced = ["11"]

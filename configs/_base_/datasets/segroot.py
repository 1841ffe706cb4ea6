_base_ = ["./splits.py"]
data = dict(type="Halves", root="Fields/SegRoot")
channels = 3
polarity = "bright"
traced = ["T004_L005_09_05_17"]

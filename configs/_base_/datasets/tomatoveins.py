_base_ = ["./splits.py"]
data = dict(type="Halves", root="Fields/TomatoVeins")
channels = 3
polarity = "bright"
traced = ["leaf09"]

_base_ = ["./splits.py"]
data = dict(type="Halves", root="Fields/DeepNeurite")
channels = 1
polarity = "bright"
traced = ["xonaopt3-PC3-2-37"]

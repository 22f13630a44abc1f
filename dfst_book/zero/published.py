"""The paper's figures. Only its abstract was at hand; the rest is from summaries of it."""

SAVING = 0.5  #: "about", in the abstract
#: with so many examples, the pretrained model's accuracy is above this
FEW_SHOT = {64: 0.6, 1024: 0.9}

from transformer_viz.views.questions.page import show

show()

targets = ['chain']

tests = ['files', 'formats']
targets = ['generated']

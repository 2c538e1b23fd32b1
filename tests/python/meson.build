tests = ['line_table', 'live']
targets = ['python_tracer']
helpers = files('scripting.c')

tests = ['kernel_types', 'ladder', 'ledger', 'proc_text', 'shares']
targets = ['brief_parent', 'chatter', 'crowd', 'far_stacks', 'late_exec', 'sandbox', 'shares', 'yielders']

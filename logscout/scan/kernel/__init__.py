"""The compiled core of the scan: all the work that is done for every line.

    tables.py      the rows and arrays that pass between Python and the kernel
    loading.py     loads the machine code and calls it: `kernel().find_slots(...)`
    compiling.py   has numba compile the folder `code/`, once, in a process of its own

The kernel knows no format. It cuts lines into slots, and follows the plans that Python wrote.
It allocates nothing and holds no lock: the caller brings every array, and threads run it at once.
"""

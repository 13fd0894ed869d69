"""Differential equations from data.

table -> Observations -> smoothed slopes -> a regression for each state -> systems, judged by integrating -> the result
      reading.py      smoothing.py       problem.py                    selection.py, shooting.py      report.py
"""

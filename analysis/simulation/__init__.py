"""Simulation studies: how often would this test or this selection be right?"""

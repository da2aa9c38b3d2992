"""Logistics for a colonial campaign, week by week. docs/colonial.md states the rules."""

from fastsupply.colonial.odds import simulate
from fastsupply.colonial.quartermaster import compare_march, sheet
from fastsupply.colonial.records import Order, Stores
from fastsupply.colonial.scenario import Scenario
from fastsupply.colonial.supply import Supply
from fastsupply.colonial.tables import Rules
from fastsupply.colonial.week import play_week

__all__ = ["Order", "Rules", "Scenario", "Stores", "Supply", "compare_march", "play_week", "sheet", "simulate"]

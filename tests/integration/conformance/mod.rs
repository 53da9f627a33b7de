mod broken;
mod ours;

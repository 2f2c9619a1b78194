// Marks the rows in which two transactions of a recording, set side by side, are not the same.

function areEqual({ cells }) {
  return cells.every(
    (cell) => cell && ["text", "label", "secret"].every((field) => cell[field] === cells[0][field]),
  );
}

export function markChanges(rows) {
  for (const row of rows) row.isChanged = !areEqual(row);
  return rows;
}

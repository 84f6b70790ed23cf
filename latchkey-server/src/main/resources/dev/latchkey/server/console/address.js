// The page's address names the sale that it shows.

export const addressOf = (sale) => `#${new URLSearchParams({ sale })}`;
export const saleInAddress = () => new URLSearchParams(location.hash.slice(1)).get('sale') || null;
